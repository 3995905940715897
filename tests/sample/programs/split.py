"""Spends 60, 30 and 10% of the given CPU seconds in three functions. Prints its process id."""
import os
import random
import sys
import time


def hot60(value, unit):
    for step in range(6 * unit):
        value = (value * 33 + step) % 1000003
    return value


def warm30(value, unit):
    for step in range(3 * unit):
        value = (value * 33 + step) % 1000003
    return value


def cold10(value, unit):
    for step in range(unit):
        value = (value * 33 + step) % 1000003
    return value


def drive(seconds):
    end = time.process_time() + seconds
    value = 1
    lengths = random.Random(1)
    while time.process_time() < end:
        # Rounds of one length could fall in step with the kernel's tick.
        unit = lengths.randrange(5000, 15000)
        value = cold10(warm30(hot60(value, unit), unit), unit)


print(os.getpid(), flush=True)
drive(float(sys.argv[1]))
