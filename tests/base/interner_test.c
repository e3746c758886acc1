#include "base/interner.h"
#include "tests/support/support.h"

SUITE(interner);

Test(interner, strings_with_one_hash_are_told_apart_by_every_byte) {
    enum { LONGEST = 26 };
    GW_SCOPED(gw_interner) set = {0};
    for (int pass = 0; pass < 2; pass++) {
        uint64_t expected = 0, number;
        for (uint32_t length = 1; length <= LONGEST; length++)
            for (uint32_t changed = 0; changed <= length; changed++) {
                char text[LONGEST + 1];
                memset(text, 'a', sizeof text);
                text[changed] = 'b';
                OK(gw_interner_add(&set, &(gw_key){text, length, 7}, 1, false, &number, &err));
                cr_assert_eq(number, expected++, "byte %u of %u", changed, length);
            }
    }
}
