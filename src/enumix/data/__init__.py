"""Reading a user's file into a checked data set."""
