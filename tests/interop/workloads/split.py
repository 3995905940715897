"""physics, render and audio do the same work 6, 3 and 1 times; with an argument, in a child."""

import os
import sys
import time


def physics(state, steps):
    for _ in range(steps):
        state = (state * 5 + 1) % 1000003
    return state


def render(state, steps):
    for _ in range(steps):
        state = (state * 5 + 2) % 1000003
    return state


def audio(state, steps):
    for _ in range(steps):
        state = (state * 5 + 3) % 1000003
    return state


def play(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        audio(render(physics(1, 240000), 120000), 40000)


play(0.01)
if len(sys.argv) > 1 and os.fork():
    os.wait()
else:
    play(2)
