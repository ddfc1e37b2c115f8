"""Evidence that the samplers are right."""
