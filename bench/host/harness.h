// Times one case and checks its result. The same code drives CUDA and OpenCL: the file that includes this one
// first defines Shape, Buffer, launch, finish and KERNEL.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

// How far a result may lie from the reference. The default is not at all.
struct Tolerance {
    // A share of the element's size plus the mean size of all elements.
    double relative = 0;
    // The share of elements that may differ by more, for sums that a last bit sends another way.
    double outliers = 0;
};

inline double seconds_on(clockid_t clock) {
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

struct Bench {
    const char *name = nullptr;
    bool small = false, large = false;
    double seconds = 0.2;
    std::string save_to, compare_with;
    uint64_t random_state = 0;

    int size(int full, int for_slow_simulators) const { return small ? for_slow_simulators : full; }
    int size(int full, int for_slow_simulators, int for_many_cores) const {
        return large ? for_many_cores : size(full, for_slow_simulators);
    }

    uint32_t random() {
        random_state = random_state * 6364136223846793005u + 1442695040888963407u;
        return random_state >> 32;
    }

    // Values from `low` up to, but without, `high`.
    template <class T> std::vector<T> uniform(size_t count, double low, double high) {
        std::vector<T> values(count);
        for (T &value : values) value = T(low + (high - low) * (random() * 0x1p-32));
        return values;
    }

    // Prints the name, the best wall time, the best CPU time, the first wall time and the bytes that must move.
    template <class T>
    void measure(Buffer<T> &result, Tolerance tolerance, const std::function<void()> &step, double bytes = 0) {
        std::vector<T> initial = result.read();
        double first = 0, best_wall = INFINITY, best_cpu = INFINITY, spent = 0;
        for (int run = 0; run < (seconds > 0 ? 4 : 2) || spent < seconds; run++) {
            double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID), wall = seconds_on(CLOCK_MONOTONIC);
            step();
            finish();
            wall = seconds_on(CLOCK_MONOTONIC) - wall;
            cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu;
            if (run == 0) first = wall;
            else spent += wall;
            best_wall = std::min(best_wall, wall);
            best_cpu = std::min(best_cpu, cpu);
        }
        if (!save_to.empty() || !compare_with.empty()) {
            // Checked last, so that the result comes from the code that was timed.
            result.write(initial);
            step();
            finish();
            if (!save_to.empty()) save(result.read());
            if (!compare_with.empty()) compare(result.read(), tolerance);
        }
        printf("%-16s wall %.9f cpu %.9f first %.9f bytes %.0f\n", name, best_wall, best_cpu, first, bytes);
        fflush(stdout);
    }

  private:
    [[noreturn]] void fail(const std::string &why) const {
        fprintf(stderr, "%s: %s\n", name, why.c_str());
        exit(1);
    }

    template <class T> void save(const std::vector<T> &values) const {
        std::string path = save_to + "/" + name;
        FILE *file = fopen(path.c_str(), "wb");
        if (!file || fwrite(values.data(), sizeof(T), values.size(), file) != values.size() || fclose(file))
            fail("cannot write " + path);
    }

    template <class T> void compare(const std::vector<T> &values, Tolerance tolerance) const {
        std::string path = compare_with + "/" + name;
        std::vector<T> expected(values.size());
        FILE *file = fopen(path.c_str(), "rb");
        if (!file || fread(expected.data(), sizeof(T), expected.size(), file) != expected.size())
            fail("cannot read " + path);
        fclose(file);

        double mean = 0;
        for (T value : expected) mean += std::fabs(double(value)) / expected.size();
        size_t wrong = 0, first = 0;
        for (size_t i = 0; i < values.size(); i++) {
            double allowed = tolerance.relative * (std::fabs(double(expected[i])) + mean);
            bool close = std::fabs(double(values[i]) - double(expected[i])) <= allowed;
            if (!close && wrong++ == 0) first = i;
        }
        if (wrong > tolerance.outliers * values.size())
            fail(std::to_string(wrong) + " results differ; element " + std::to_string(first) + " is " +
                 std::to_string(values[first]) + ", not " + std::to_string(expected[first]));
    }
};

struct Case {
    const char *name;
    void (*run)(Bench &);
};

inline int run_cases(const std::vector<Case> &cases, int argc, char **argv) {
    Bench bench;
    std::vector<Case> chosen;
    for (int i = 1; i < argc; i++) {
        std::string word = argv[i];
        auto named = std::find_if(cases.begin(), cases.end(), [&](const Case &each) { return word == each.name; });
        if (named != cases.end()) chosen.push_back(*named);
        else if (word == "--small") bench.small = true;
        else if (word == "--large") bench.large = true;
        else if (word == "--seconds" && i + 1 < argc) bench.seconds = atof(argv[++i]);
        else if (word == "--save" && i + 1 < argc) bench.save_to = argv[++i];
        else if (word == "--compare" && i + 1 < argc) bench.compare_with = argv[++i];
        else if (word == "--list") {
            for (const Case &each : cases) puts(each.name);
            return 0;
        } else {
            fprintf(stderr, "unknown argument %s\n", argv[i]);
            fputs("arguments: [--list] [--small|--large] [--seconds S] [--save DIR] [--compare DIR] [KERNEL...]\n",
                  stderr);
            return 2;
        }
    }
    for (const Case &each : chosen.empty() ? cases : chosen) {
        bench.name = each.name;
        bench.random_state = 1;
        each.run(bench);
    }
    return 0;
}
