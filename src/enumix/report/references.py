"""The works that the write-up cites, by the words with which it cites them."""

from collections.abc import Iterable

WORKS = {
    "Bakk & Kuha, 2018": "Bakk, Z., & Kuha, J. (2018). Two-step estimation of models between latent classes and "
    "external variables. Psychometrika, 83(4), 871\u2013892.",
    "Bauer & Curran, 2003": "Bauer, D. J., & Curran, P. J. (2003). Distributional assumptions of growth mixture "
    "models: Implications for overextraction of latent trajectory classes. Psychological Methods, 8(3), 338\u2013363.",
    "Bolck et al., 2004": "Bolck, A., Croon, M., & Hagenaars, J. (2004). Estimating latent structure models with "
    "categorical variables: One-step versus three-step estimators. Political Analysis, 12(1), 3\u201327.",
    "Gelman et al., 1996": "Gelman, A., Meng, X.-L., & Stern, H. (1996). Posterior predictive assessment of model "
    "fitness via realized discrepancies. Statistica Sinica, 6(4), 733\u2013760.",
    "Gibson, 1959": "Gibson, W. A. (1959). Three multivariate models: Factor analysis, latent structure analysis, and "
    "latent profile analysis. Psychometrika, 24(3), 229\u2013252.",
    "Goodman, 1974": "Goodman, L. A. (1974). Exploratory latent structure analysis using both identifiable and "
    "unidentifiable models. Biometrika, 61(2), 215\u2013231.",
    "Hoffman & Gelman, 2014": "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: Adaptively setting path "
    "lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593\u20131623.",
    "Huang and Wand's (2013)": "Huang, A., & Wand, M. P. (2013). Simple marginally noninformative prior distributions "
    "for covariance matrices. Bayesian Analysis, 8(2), 439\u2013452.",
    "Lubke & Muthén, 2005": "Lubke, G. H., & Muthén, B. (2005). Investigating population heterogeneity with factor "
    "mixture models. Psychological Methods, 10(1), 21\u201339.",
    "McLachlan, 1987": "McLachlan, G. J. (1987). On bootstrapping the likelihood ratio test statistic for the number "
    "of components in a normal mixture. Applied Statistics, 36(3), 318\u2013324.",
    "Merkle et al., 2019": "Merkle, E. C., Furr, D., & Rabe-Hesketh, S. (2019). Bayesian comparison of latent variable "
    "models: Conditional versus marginal likelihoods. Psychometrika, 84(3), 802\u2013829.",
    "Muthén & Shedden, 1999": "Muthén, B., & Shedden, K. (1999). Finite mixture modeling with mixture outcomes using "
    "the EM algorithm. Biometrics, 55(2), 463\u2013469.",
    "Nagin, 1999": "Nagin, D. S. (1999). Analyzing developmental trajectories: A semiparametric, group-based approach. "
    "Psychological Methods, 4(2), 139\u2013157.",
    "Schwarz, 1978": "Schwarz, G. (1978). Estimating the dimension of a model. The Annals of Statistics, 6(2), "
    "461\u2013464.",
    "Stephens, 2000": "Stephens, M. (2000). Dealing with label switching in mixture models. Journal of the Royal "
    "Statistical Society, Series B, 62(4), 795\u2013809.",
    "Vehtari et al., 2017": "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using "
    "leave-one-out cross-validation and WAIC. Statistics and Computing, 27(5), 1413\u20131432.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). "
    "Rank-normalization, folding, and localization: An improved R-hat for assessing convergence of MCMC. Bayesian "
    "Analysis, 16(2), 667\u2013718.",
    "Vermunt, 2010": "Vermunt, J. K. (2010). Latent class modeling with covariates: Two improved three-step "
    "approaches. Political Analysis, 18(4), 450\u2013469.",
}


def cited(paragraphs: Iterable[str]) -> list[str]:
    """The full references of the works that these paragraphs cite, in alphabetical order."""
    text = " ".join(paragraphs)
    return [reference for words, reference in WORKS.items() if words in text]
