//! Hands off to a model.
