"""Tables that set analyses of the same data against each other. Each is None where the study has nothing for it."""

from enumix.report.study.results import Results, points, with_error
from enumix.report.study.tables import PAIRED, method_columns
from enumix.report.table import Column, Strong, Table
from enumix.report.text import ABSENT, decimals_for, number
from enumix.study.summary.analyses import PAIR
from enumix.study.summary.errors import Z
from enumix.study.summary.selection import METHOD

MAX_ROWS = 400
MAX_CONTESTS = 40
MAX_MODELS = 3  # named in a condition


def _marked(text: str, difference: float, mcse: float) -> str:
    return Strong(text) if abs(difference) > Z * mcse else text


def _pair(results: Results, pair: tuple[str, str]) -> str:
    return " less ".join(results.naming.conditions[name] for name in pair)


def _more(rows: list, file: str) -> str:
    return f" {file} has the rest." * (len(rows) > MAX_ROWS)


def choice_difference_table(results: Results) -> Table | None:
    rows = []
    for pair, own in results.table("choice_differences").groupby(PAIR, sort=False):
        cells = {
            tuple(method): _marked(points(difference, mcse), difference, mcse)
            for *method, difference, mcse in own[[*METHOD, "difference", "mcse"]].itertuples(index=False)
        }
        rows.append([_pair(results, pair), *(cells.get(method, ABSENT) for method in results.methods)])
    title = "Differences between analyses of the same data, in the percent of right choices"
    columns = method_columns(results, "Conditions", results.methods)
    return Table(title, columns, rows[:MAX_ROWS], PAIRED + _more(rows, "choice_differences.csv")) if rows else None


def recovery_difference_table(results: Results) -> Table | None:
    rows: list[list[str]] = []
    for pair, own in results.table("recovery_differences").head(MAX_ROWS + 1).groupby(PAIR, sort=False):
        rows.append([_pair(results, pair)])
        for row in own.to_dict("records"):
            cells = [row["parameter"], str(row["class"])]
            for key in ("bias", "mse", "coverage"):
                value, mcse = row[f"{key}_difference"], row[f"{key}_difference_mcse"]
                text = points(value, mcse) if key == "coverage" else with_error(value, mcse, decimals_for(mcse))
                cells.append(_marked(text, value, mcse))
            rows.append(cells)
    columns = [
        Column("Parameter", numeric=False),
        *map(Column, ("Class", "Bias", "Mean squared error", "Coverage (%)")),
    ]
    title = "Differences between analyses of the same data, in recovery over all fits"
    return Table(title, columns, rows[:MAX_ROWS], PAIRED + _more(rows, "recovery_differences.csv")) if rows else None


def joint_table(results: Results) -> Table | None:
    """For each set of rival models: how often each is chosen, and how often the choice is right."""
    choices, rates = results.table("joint_choices"), results.table("joint_rates").set_index(["contest", "criterion"])
    present = set(choices["criterion"])
    criteria = [name for side, name in results.methods if side == "marginal" and name in present]
    contests = list(choices.groupby("contest", sort=False))
    rows: list[list[str]] = []
    for contest, own in contests[:MAX_CONTESTS]:
        rows.append([contest])
        true = set(own.loc[own["true_model"].eq(True), "condition"])
        for name, chosen in own.groupby("condition", sort=False):
            shares = chosen.groupby("criterion")["rate"].sum().reindex(criteria)
            words = f"Chose {results.naming.conditions[name]}{' (the true model)' * (name in true)}"
            rows.append([words, *(number(100 * share, 0) for share in shares)])
        scored = rates.loc[contest].reindex(criteria)
        for key, words in (("right_count", "Right count"), ("both_right", "Right model and count")):
            if scored[key].notna().any():
                rows.append([words, *map(points, scored[key], scored[f"{key}_mcse"])])
    note = (
        "Each marginal criterion chooses the model and the count with its smallest value. Unless the study file "
        "names it, the true model is the simplest that has the population's structure, as `enumix plan` would fit it."
        + " joint_choices.csv has more."
        * (len(contests) > MAX_CONTESTS)
    )
    columns = [Column("Percent of replicates", numeric=False), *(Column(results.naming.criterion(c)) for c in criteria)]
    return Table("The joint choice of a model and a number of classes", columns, rows, note) if criteria else None


def search_tables(results: Results) -> list[Table]:
    return [table for make in (_search_table, _chosen_models_table) if (table := make(results))]


def _search_table(results: Results) -> Table | None:
    """How often the search found the right count, and how sure it was when it did not."""
    rates = results.table("search_rates").head(MAX_ROWS + 1)
    rows = [
        [
            results.naming.conditions[row.condition],
            f"{row.replicates:,}",
            number(100 * row.too_few, 0),
            points(row.correct, row.correct_mcse),
            number(100 * row.too_many, 0),
            points(row.wrong_strong, row.wrong_strong_mcse),
        ]
        for row in rates.itertuples()
    ]
    headings = ("Replicates", "Too few (%)", "Right (%)", "Too many (%)", "Wrong on strong evidence (%)")
    note = (
        "Monte Carlo errors are in brackets. Every replicate that got a recommendation counts here, even if the fit of "
        f"another count failed.{_more(rows, 'search_rates.csv')}"
    )
    columns = [Column("Condition", numeric=False), *map(Column, headings)]
    return Table("The number of classes that the search recommended", columns, rows[:MAX_ROWS], note) if rows else None


def _chosen_models_table(results: Results) -> Table | None:
    names = [each.name for each in results.study.conditions if each.analysis.searches]
    table = results.table("recommendations")
    rows = []
    for name, own in table[table["condition"].isin(names)].groupby("condition", sort=False):
        models = own.groupby("chosen_model")["rate"].sum().sort_values(ascending=False, kind="stable")
        words = [f"{model} ({100 * rate:.0f}%)" for model, rate in models.head(MAX_MODELS).items()]
        words += [f"others ({100 * models[MAX_MODELS:].sum():.0f}%)"] * (len(models) > MAX_MODELS)
        rows.append([results.naming.conditions[name], "; ".join(words)])
    columns = [Column(heading, numeric=False) for heading in ("Condition", "What the chosen model added")]
    note = _more(rows, "recommendations.csv").strip()
    return Table("The models that the search chose", columns, rows[:MAX_ROWS], note) if rows else None
