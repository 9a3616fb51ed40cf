#include <stdint.h>

enum phase { SOLID, LIQUID };
enum channel { LEFT = -1, RIGHT = 1 };

union reading { int32_t count; double level; };

struct hit {
    uint8_t kind;
    unsigned quality : 3;
    unsigned layer : 9;
    char label[6];
    enum phase phase;
    enum channel channel;
    union reading reading;
    union { uint16_t narrow; uint32_t wide; };
    uint8_t flag;
    _Alignas(32) double energy;
    uint8_t last;
    _Alignas(4) uint8_t aligned;
};
