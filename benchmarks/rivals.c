/* baseline.c on one job of rivals.py. Compile with -DPROBLEM=onemax -DN=1000 -DRUNS=100. */
#define main baseline_main
#include "baseline.c"
#undef main

int main(void) {
    rng s = {0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb, 1};
    long iterations = 0, kibibytes = 0;
    table(N);
    clock_t began = clock();
    for (int run = 0; run < RUNS; run++) iterations += PROBLEM(&s, N);
    double seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &kibibytes);
    printf("%ld %d %f %ld\n", iterations, RUNS, seconds, kibibytes);
}
