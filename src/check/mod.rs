//! Classifies bad tool calls.
