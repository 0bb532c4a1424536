import torch


def jolted(model):
    """Random weights, large enough that actions depend on observations and never tie."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.normal_(0, 0.4, generator=generator)
    return model


def have_same_weights(one, other):
    pairs = zip(one.policy.parameters(), other.policy.parameters(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)
