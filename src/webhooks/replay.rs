//! Sending a stored delivery to a URL.
