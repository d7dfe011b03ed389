//! The operator's hand on todos: retry, release and cancel, one or many.
