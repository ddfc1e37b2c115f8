"""What Python users call. The public names are those of `enumix` itself."""
