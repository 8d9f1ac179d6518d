"""Why a model gives a link its score."""
