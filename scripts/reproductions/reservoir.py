"""The thesis's chapter 3."""

from bandit_agents import compare, make_agent, make_pool_env, solve_reservoir
from reproductions.page import COLOURS, Page, cost, panels


def _exact_table(page: Page, name: str, printed: list[tuple[float, tuple[int, ...]]]) -> None:
    agents = [make_agent(name, "Reservoir", n=n) for n in range(5)]
    rows = (
        (
            n,
            f"{plays:.4f}",
            f"{agent.expected_plays:.4f}",
            *(", ".join(map(str, own)) for own in (thresholds, agent.thresholds)),
        )
        for n, (agent, (plays, thresholds)) in enumerate(zip(agents, printed, strict=True))
    )
    page.table(["n", "printed plays", "ours (exact)", "printed thresholds", "ours"], rows)


def table_3_1(page: Page) -> None:
    """Table 3.1: the best n-failure policies"""
    printed = [
        (274.1290, ()),
        (245.9787, (25,)),
        (238.2847, (23, 55)),
        (235.3494, (22, 51, 83)),
        (233.9398, (21, 50, 79, 111)),
    ]
    _exact_table(page, "n-failure", printed)


def table_3_2(page: Page) -> None:
    """Table 3.2: n-failure policies by improvement"""
    plays = 274.1290, 246.0941, 238.3873, 235.5383, 234.3232
    _exact_table(
        page,
        "improved-n-failure",
        [(value, (23, 54, 79, 111)[:n]) for n, value in enumerate(plays)],
    )


def table_3_3(page: Page) -> None:
    """Table 3.3: looking ahead at every failure"""
    printed = "232.59 ± 0.17", "233.45 ± 0.18", "233.35 ± 0.18", "232.96 ± 0.17", "232.66 ± 0.17"
    summary = compare(
        "Reservoir", {n: f"lookahead:n={n}" for n in range(5)}, page.runs(10**6)
    ).summary
    rows = (
        (n, printed[n], cost(summary.loc[str(n)], 2), f"{summary.exact[str(n)]:.4f}")
        for n in range(5)
    )
    page.table(["n", "printed", "simulated", "exact"], rows)


def table_3_4(page: Page) -> None:
    """Table 3.4: against a pool searched by KL-LUCB"""
    rows = []
    for b, alpha, beta, tolerance, printed, printed_pool in [
        (1, 0.06, 0.05, 0.01, 329.89, 113_000),
        (1, 0.098, 0.1, 0.048, 111.87, 10_000),
        (2, 0.234, 0.05, 0.01, 54.53, 79_000),
        (2, 0.234, 0.1, 0.01, 43.05, 65_000),
    ]:
        prior = f"truncated_beta(1, {b}, high=0.95)"
        settings = {"alpha": 1 - 0.95 * (1 - alpha), "beta": beta, "prior": prior}
        exact = compare("Reservoir", ["lookahead", "optimal"], 2, **settings).summary.exact
        pool = compare(
            make_pool_env(prior, 0.05, tolerance, beta), ["kl-lucb"], page.runs(200)
        ).summary.iloc[0]
        ours = f"{exact['lookahead']:.2f}", f"{exact['optimal']:.2f}"
        rows.append(
            (f"Beta(1, {b}), {alpha}, {beta}", printed, *ours, f"{printed_pool:,}", cost(pool, 0))
        )
    page.table(
        [
            "prior, alpha, beta",
            "printed",
            "`lookahead` (exact)",
            "`optimal` (exact)",
            "printed KL-LUCB",
            "ours",
        ],
        rows,
    )


def figure_3_1(page: Page) -> None:
    """Figure 3.1: the optimal policy's regions"""
    optimum, failures = solve_reservoir(), range(11)
    accept, keep = optimum.accept_at[:11], (0, *optimum.thresholds[:10])
    figure, axes = panels(1)
    for low, high, colour, label, place in (
        (0, keep, COLOURS[3], "discard", (50, 8)),
        (keep, accept, "white", "play on", (140, 4.9)),
        (accept, 360, COLOURS[2], "accept", (260, 2)),
    ):
        axes.fill_betweenx(failures, low, high, step="mid", color=colour, alpha=0.35, linewidth=0)
        axes.text(*place, label, size=13)
    axes.set(
        xlabel="successes",
        ylabel="failures",
        xlim=(0, 360),
        ylim=(0, 10),
        title=f"Optimal: {optimum.upper:.6f} expected plays",
    )
    page.picture(figure, "Where an arm is accepted, played on, and discarded")
