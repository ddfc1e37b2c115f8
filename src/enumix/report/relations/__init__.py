"""The page, tables and figures of `enumix relate`."""
