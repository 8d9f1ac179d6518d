"""From a link's logits to the chance that it is true, learned on the user's own graph."""
