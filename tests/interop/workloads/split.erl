%% physics, render and audio do the same work 6, 3 and 1 times.
-module(split).
-export([main/0]).

physics(State, 0) -> State;
physics(State, Steps) -> physics((State * 5 + 1) rem 1000003, Steps - 1).
render(State, 0) -> State;
render(State, Steps) -> render((State * 5 + 2) rem 1000003, Steps - 1).
audio(State, 0) -> State;
audio(State, Steps) -> audio((State * 5 + 3) rem 1000003, Steps - 1).

main() ->
    [audio(render(physics(N, 4200000), 2100000), 700000) || N <- lists:seq(1, 50)],
    halt().
