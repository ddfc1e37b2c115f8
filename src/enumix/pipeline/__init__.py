"""How a study is run: what the Snakefile calls to plan jobs, and what those jobs call. No number is computed here."""
