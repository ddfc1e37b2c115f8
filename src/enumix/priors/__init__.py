"""Prior distributions as objects, with the compiled draws that the parts share."""
