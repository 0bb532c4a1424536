"""Times Optuna. It runs in that peer's own environment, so it imports nothing of the project."""

import json
import sys
import time


def rounds_a_second(path: str, arms: list[str]) -> float:
    """The best of three runs of 100 asks and tells, with its quickest sampler and no logging."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(storage=f"sqlite:///{path}", sampler=sampler)

    def run() -> float:
        started = time.perf_counter()
        for _ in range(100):
            trial = study.ask()
            study.tell(trial, float(trial.suggest_categorical("arm", arms) == arms[0]))
        return 100 / (time.perf_counter() - started)

    return max(run() for _ in range(3))


if __name__ == "__main__":
    _, *arguments = json.loads(sys.argv[1])
    print(json.dumps(rounds_a_second(*arguments)))
