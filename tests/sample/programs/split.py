"""Spends 60, 30 and 10% of the given CPU seconds in three functions. Prints its process id."""
import os
import sys
import time


def hot60(value):
    for step in range(60000):
        value = (value * 33 + step) % 1000003
    return value


def warm30(value):
    for step in range(30000):
        value = (value * 33 + step) % 1000003
    return value


def cold10(value):
    for step in range(10000):
        value = (value * 33 + step) % 1000003
    return value


def drive(seconds):
    end = time.process_time() + seconds
    value = 1
    while time.process_time() < end:
        value = cold10(warm30(hot60(value)))


print(os.getpid(), flush=True)
drive(float(sys.argv[1]))
