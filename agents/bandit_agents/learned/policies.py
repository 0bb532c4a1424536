"""Actor-critic policies that know an observation is a row for each arm.

All that they do to observations and actions happens inside them, so a model is right on the plain
env. Make their `policy_kwargs` with `policy_options(env, ...)`.
"""

import itertools
from typing import Any, Self

import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from bandit_agents.learned.layouts import Layout, check_same_kind, layout_of, n_moves
from bandit_agents.learned.waiting import actions_by_test, has_test
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError, unknown

#: The arguments of stable-baselines3's policy that have their usual effect.
_PASSED_ON = {
    *("observation_space", "action_space", "lr_schedule"),
    *("use_sde", "optimizer_class", "optimizer_kwargs"),
}
_GAIN = 4.0  # features span a fraction of [0, 1]; networks learn faster from order 1
_NEVER = -1e9  # a logit whose chance is exactly 0, and whose share of the entropy is still a number


def policy_options(env: Any, **options: Any) -> dict[str, Any]:
    """The `policy_kwargs` that tell these policies an env's layout.

    Parameters
    ----------
    env : env or str
    **options
        For the policy: `width`, or stable-baselines3's `net_arch`; `activation_fn`; `always_sample`;
        `waits_for_test`; and `sort_by`, for `SortedArmsPolicy`.

    Returns
    -------
    dict
    """
    return {"layout": layout_of(problem_of(env)), **options}


class RowPolicy(ActorCriticPolicy):
    """A policy given by `build` and `heads`.

    Its networks have two hidden layers of `width` units, 32 by default, unless `net_arch` says
    otherwise. With `always_sample`, `deterministic=True` leaves its randomness on, as for the
    sampling agents. It never plays what the env that it was made for masks. With `waits_for_test`,
    it plays on until a test of error `delta` passes, and then gives that test's answer.
    """

    #: How many times wider than the actor the critic is by default.
    critic_factor = 1

    def __init__(
        self,
        *args: Any,
        layout: Layout,
        width: int | None = None,
        net_arch: list[int] | dict[str, list[int]] | None = None,
        activation_fn: type[nn.Module] = nn.ReLU,
        always_sample: bool = False,
        waits_for_test: bool = False,
        **kwargs: Any,
    ) -> None:
        unused = sorted(kwargs.keys() - _PASSED_ON)
        if unused:
            raise InputError(f"{type(self).__name__} has no use for {', '.join(unused)}.")
        if net_arch is None:
            width = width or 32
            net_arch = {"pi": [width] * 2, "vf": [self.critic_factor * width] * 2}
        elif width is not None:
            raise InputError("Give a policy its width or its net_arch, not both.")
        if not isinstance(net_arch, dict):
            net_arch = {"pi": net_arch, "vf": net_arch}
        self.layout, self.always_sample, self.waits_for_test = layout, always_sample, waits_for_test
        self.n_arms, self.n_features = layout["n_arms"], len(layout["row_features"])
        super().__init__(*args, net_arch=net_arch, activation_fn=activation_fn, **kwargs)  # type: ignore[misc]

    def build(self) -> None:
        """Make the `actor` and the `critic`."""
        raise NotImplementedError

    def network(self, part: str, inputs: int, outputs: int) -> nn.Sequential:
        """The actor ("pi"), whose outputs start near 0, or the critic ("vf")."""
        sizes = [inputs, *self.net_arch.get(part, []), outputs]  # type: ignore[union-attr]
        *hidden, last = (nn.Linear(*pair) for pair in itertools.pairwise(sizes))
        in_place = {"inplace": True} if self.activation_fn is nn.ReLU else {}
        modules: list[nn.Module] = []
        for layer in hidden:
            self.init_weights(layer, 2**0.5)
            modules += [layer, self.activation_fn(**in_place)]
        self.init_weights(last, 0.01 if part == "pi" else 1.0)
        return nn.Sequential(*modules, last)

    def heads(self, rows: Tensor, overall: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values."""
        raise NotImplementedError

    def _build(self, lr_schedule: Any) -> None:
        self.n_actions = int(self.action_space.n)  # type: ignore[attr-defined]
        if self.waits_for_test and not has_test(self.layout, self.n_actions):
            raise InputError(
                "A policy with waits_for_test needs an env in which it gives the answer, and whose "
                "observations show a stopping test. Duels have one only with a known margin."
            )
        self.build()
        self.optimizer = self.optimizer_class(
            self.parameters(),
            lr=lr_schedule(1),  # type: ignore[call-arg]
            **self.optimizer_kwargs,
        )

    def _evaluate(self, observations: Any) -> tuple[Tensor, Tensor]:
        rows, overall = self._split(observations)
        logits, values = self.heads(rows, overall)
        if self.waits_for_test:
            logits = logits.masked_fill(~actions_by_test(self.layout, rows, overall), _NEVER)
        return self._masked(logits, rows).log_softmax(1), values

    def _split(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        end = self.n_arms * self.layout["row_width"]
        rows = observations[:, :end].reshape(len(observations), self.n_arms, -1)
        overall = observations[:, end : end + self.layout["n_overall"]]
        return rows[..., : self.n_features].float(), overall.float()

    def _masked(self, logits: Tensor, rows: Tensor) -> Tensor:
        """The env's masks, worked out from the observation, so that `predict` needs no others."""
        masks, n = self.layout.get("masks", {}), self.n_arms
        if masks.get("self_duels"):
            nobody = torch.arange(min(n * n + n, self.n_actions), self.n_actions)
            useless = torch.cat([torch.arange(n) * (n + 1), nobody])
            return logits.index_fill(1, useless.to(logits.device), _NEVER)
        if masks.get("repeated_answers"):
            is_named = rows[..., self.layout["row_features"].index("named")] > 0
            return torch.cat([logits[:, :-n], logits[:, -n:].masked_fill(is_named, _NEVER)], 1)
        return logits

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        return self._act(*self._evaluate(obs), deterministic)

    def _act(
        self, log_chances: Tensor, values: Tensor, deterministic: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        actions = self._choose(log_chances, deterministic)
        return actions, values, log_chances.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._evaluate(obs)
        entropy = -(log_chances.exp() * log_chances).sum(1)
        return values, log_chances.gather(1, actions.long().reshape(-1, 1))[:, 0], entropy

    def get_distribution(self, obs: Any) -> Any:
        return self.action_dist.proba_distribution(self._evaluate(obs)[0])

    def predict_values(self, obs: Any) -> Tensor:
        return self._evaluate(obs)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self._choose(self._evaluate(observation)[0], deterministic)

    def _choose(self, log_chances: Tensor, deterministic: bool) -> Tensor:
        if deterministic and not self.always_sample:
            return log_chances.argmax(1)
        running = log_chances.exp().cumsum(1)
        tickets = torch.rand_like(running[:, :1]) * running[:, -1:]
        return (running[:, :-1] <= tickets).sum(1)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        names = *_PASSED_ON, "net_arch", "activation_fn"
        usual = super()._get_constructor_parameters()
        own = {name: getattr(self, name) for name in ("layout", "always_sample", "waits_for_test")}
        return {name: usual[name] for name in names} | own


class SortedArmsPolicy(RowPolicy):
    """A plain network on the arms, sorted by one feature.

    Parameters
    ----------
    sort_by : str, optional
        The feature, largest first; by default an arm's first. With one row there is nothing to sort.
    layout : dict
        From `policy_options`.
    width : int, default 32
        Of the two hidden layers.
    net_arch, activation_fn
        As in stable-baselines3. `net_arch` takes the place of `width`.
    always_sample : bool, default False
        Whether it draws its actions even under `deterministic=True`.
    """

    def __init__(self, *args: Any, sort_by: str | None = None, **kwargs: Any) -> None:
        names = kwargs["layout"]["row_features"]
        if sort_by is not None and sort_by not in names:
            raise unknown("feature", sort_by, names)
        self.sort_by, self._column = sort_by, names.index(sort_by) if sort_by else 0
        super().__init__(*args, **kwargs)

    def build(self) -> None:
        inputs = self.n_arms * self.n_features + self.layout["n_overall"]
        self.actor = self.network("pi", inputs, self.n_actions)
        self.critic = self.network("vf", inputs, 1)

    def heads(self, rows: Tensor, overall: Tensor) -> tuple[Tensor, Tensor]:
        if self.n_arms == 1:
            inputs = _GAIN * (torch.cat([rows[:, 0], overall], 1) - 0.3)
            return self.actor(inputs), self.critic(inputs)
        order = rows[..., self._column].argsort(dim=1, descending=True, stable=True)
        rows = rows.gather(1, order[..., None].expand_as(rows))
        inputs = _GAIN * torch.cat([rows.flatten(1), overall], 1)
        return self.actor(inputs).gather(1, self._sorted_actions(order.argsort(1))), self.critic(
            inputs
        )

    def _sorted_actions(self, rank: Tensor) -> Tensor:
        """For each of the env's actions, the same action in terms of sorted arms."""
        n = self.n_arms
        moves = (
            (n * rank[:, :, None] + rank[:, None, :]).flatten(1) if self.layout["duels"] else rank
        )
        answers = torch.cat([rank, torch.full_like(rank[:, :1], n)], 1) + moves.shape[1]
        return torch.cat([moves, answers], 1)[:, : self.n_actions]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"sort_by": self.sort_by}


class ScoringPolicy(RowPolicy):
    """Its actor gives every arm five scores, with the same weights, which so fit any size."""

    def resized(self, problem: Any) -> Self:
        """A policy with a copy of these weights, for another number of arms or another horizon.

        Parameters
        ----------
        problem : Problem, env or str

        Raises
        ------
        InputError
            If the problem has other features, or other kinds of action.
        """
        problem = problem_of(problem)
        check_same_kind(self.layout, self.n_actions, problem)
        changing = ("n_arms", "row_width", "margin", "delta")
        sizes = {name: layout_of(problem)[name] for name in changing}
        arguments: dict[str, Any] = self._get_constructor_parameters() | {
            "observation_space": problem.features.space(),
            "action_space": Discrete(problem.n_actions),
            "layout": self.layout | sizes,
        }
        with torch.random.fork_rng(devices=[]):  # its first weights are drawn only to be replaced
            twin = type(self)(**arguments)
        twin.load_state_dict(self.state_dict())
        return twin.to(self.device).train(self.training)

    def _logits(self, scores: Tensor) -> Tensor:
        first, other, alone, answer, ready = scores.unbind(2)
        moves = first
        if self.layout["duels"]:
            pairs = first[:, :, None] + other[:, None, :]
            moves = (pairs + torch.diag_embed(alone - other)).flatten(1)
        if n_moves(self.layout) >= self.n_actions:
            return moves
        # Whether to answer is decided apart from what to play. Its logit starts low, so that
        # early episodes last, and saturates slowly, so that answering is never forgotten.
        choice = (4 * answer).log_softmax(1)
        stop = 2 * torch.asinh((choice.exp() * ready).sum(1, keepdim=True)) - 3
        nobody = torch.full_like(stop, _NEVER)
        return torch.cat([moves.log_softmax(1), stop + choice, nobody], 1)[:, : self.n_actions]


class SharedArmsPolicy(ScoringPolicy):
    """One small network scores every arm, from its features and how they stand among the others'.

    Renumbering the arms renumbers the actions and changes nothing else. A duel's logit is one arm's
    score for going first plus the other's for going second.

    Parameters
    ----------
    layout : dict
        From `policy_options`.
    width : int, default 32
        Of the two hidden layers.
    net_arch, activation_fn
        As in stable-baselines3. `net_arch` takes the place of `width`.
    always_sample : bool, default False
        Whether it draws its actions even under `deterministic=True`.
    """

    critic_factor = 2

    def build(self) -> None:
        self.n_summary = 3 * self.n_features + self.layout["n_overall"]
        self.actor = self.network("pi", 3 * self.n_features + self.n_summary, 5)
        self.critic = self.network("vf", self.n_summary, 1)

    def heads(self, rows: Tensor, overall: Tensor) -> tuple[Tensor, Tensor]:
        n, arms = self.n_arms, rows.permute(1, 2, 0).contiguous()  # arm, feature, batch
        top, second = torch.maximum(arms[0], arms[1]), torch.minimum(arms[0], arms[1])
        for arm in arms[2:]:
            top, second = torch.maximum(top, arm), torch.maximum(second, torch.minimum(top, arm))
        summary = _GAIN * torch.cat([top, second, arms.mean(0), overall.T])
        standing = [nn.functional.softsign(40 * (arms - level)) * 2 for level in (top, second)]
        inputs = torch.cat([_GAIN * arms, *standing, summary.expand(n, -1, -1)], 1)
        scores = self.actor(inputs.permute(2, 0, 1).contiguous())
        return self._logits(scores), self.critic(summary.T)
