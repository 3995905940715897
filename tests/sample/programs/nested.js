// All of the time is spent in innerLeaf, which is only ever called through middleStep.
function innerLeaf(value) {
    for (let step = 0; step < 200000; step++) value = (value * 33 + step) | 0;
    return value;
}

function middleStep(value) {
    return innerLeaf(value) ^ 1;
}

function outerLoop() {
    let value = 1;
    while (process.cpuUsage().user < 1.2e6) value = middleStep(value);
    return value;
}

outerLoop();
