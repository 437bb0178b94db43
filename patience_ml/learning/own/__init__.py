"""All that belongs to users' models. Such a model is code, so it opens only for someone who trusts it."""
