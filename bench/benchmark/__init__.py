"""Measures Semel and Apache Kafka under the same load, and compares them."""
