// physics, render and audio do the same work 6, 3 and 1 times.
public class Split {
    static int physics(int state, int steps) {
        for (int i = 0; i < steps; i++) state = (state * (state | 5) + 1) ^ (state >>> 7);
        return state;
    }

    static int render(int state, int steps) {
        for (int i = 0; i < steps; i++) state = (state * (state | 5) + 2) ^ (state >>> 7);
        return state;
    }

    static int audio(int state, int steps) {
        for (int i = 0; i < steps; i++) state = (state * (state | 5) + 3) ^ (state >>> 7);
        return state;
    }

    public static void main(String[] arguments) {
        int state = 1;
        for (int frame = 0; frame < 50; frame++)
            state = audio(render(physics(state, 12000000), 6000000), 2000000);
        System.out.println(state);
    }
}
