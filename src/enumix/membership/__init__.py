"""How persons fall into classes, before their outcomes are seen: constant shares, or a multinomial logit."""
