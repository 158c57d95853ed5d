"""Runs all of Sayso on one machine, with MongoDB and NATS if need be."""
