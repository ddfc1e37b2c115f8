"""Choosing the model within a class together with the number of classes."""
