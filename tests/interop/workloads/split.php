<?php
// physics, render and audio do the same work 6, 3 and 1 times; with an argument, in a child.
function physics(int $state, int $steps): int
{
    for ($i = 0; $i < $steps; $i++) $state = ($state * 5 + 1) % 1000003;
    return $state;
}
function render(int $state, int $steps): int
{
    for ($i = 0; $i < $steps; $i++) $state = ($state * 5 + 2) % 1000003;
    return $state;
}
function audio(int $state, int $steps): int
{
    for ($i = 0; $i < $steps; $i++) $state = ($state * 5 + 3) % 1000003;
    return $state;
}
function play(int $frames): void
{
    while ($frames--) audio(render(physics(1, 6000000), 3000000), 1000000);
}
play(1);
if ($argc > 1 && pcntl_fork()) pcntl_wait($status);
else play(50);
