//! What is wrong that a person should act on.
