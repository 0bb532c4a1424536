import pytest

from bandit_agents import read_instance
from bandit_envs import InputError
from bandit_envs.core.priors import as_distribution


@pytest.mark.parametrize("name", ["Reservoir", "ReservoirStreak", "ReservoirRegret"])
def test_a_file_of_means_is_a_prior_with_each_arm_as_likely_as_another(name, tmp_path):
    path = tmp_path / "arms.csv"
    path.write_text("arm,successes,trials\na,1,4\nb,25,100\nc,1,2\nd,49,50\n")
    prior = as_distribution(read_instance(name, path)["prior"])
    assert prior.pmf([0.25, 0.5, 0.98]).tolist() == [0.5, 0.25, 0.25]


def test_means_that_are_no_chances_are_refused(tmp_path):
    path = tmp_path / "arms.csv"
    path.write_text("arm,mean\na,0.5\nb,12\n")
    with pytest.raises(InputError, match=r"arms.csv: .* lie in \[0, 1\], unlike 12"):
        read_instance("ReservoirRegret", path)
