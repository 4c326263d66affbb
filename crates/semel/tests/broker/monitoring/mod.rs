//! Metrics, observations and logs. Each test causes a thing, and expects its exact count.
