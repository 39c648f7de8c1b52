/* A program whose symbols and source lines the tests look up. It is never run. */
long counters[8] __attribute__((aligned(64))) = {1};
long large_table[1 << 16];
const long constants[64] = {1};

long method(long index) __asm__("_ZN5cache4findEl");
long in_rust(long index) __asm__("_ZN4core3ptr4read17h0123456789abcdefE");

long method(long index)
{
    return large_table[index] + counters[index];
}

long in_rust(long index)
{
    return constants[index];
}

int main(int argc, char **argv)
{
    return (int)(method(argc) + in_rust(argv[0][0]));
}
