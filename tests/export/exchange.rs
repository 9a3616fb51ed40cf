//! Records go from Rust to a C program, which changes them by name, and back.

use layout_runtime::{Align8, Datatype};

use crate::compilers::{HOST, Project};
use crate::samples::*;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Message {
    packed: Packed,
    aligned: OverAligned,
    reordered: Reordered,
    charge: Charge,
    readings: [Reading; 3],
    slots: [Align8<u8>; 2],
}

const PROGRAM: &str = r#"
#include <stdio.h>
#include <string.h>

int main(void) {
    Message in, out;
    while (fread(&in, sizeof in, 1, stdin) == 1) {
        memset(&out, 0xBE, sizeof out);
        out.packed.flag = in.packed.hit.kind;
        out.packed.value = in.packed.value * 2;
        out.packed.hit.kind = in.packed.flag;
        out.packed.hit.id = in.packed.hit.id + 1;
        out.packed.hit.cell = in.packed.hit.cell;
        for (int i = 0; i < 3; i++) out.aligned._0[i] = in.aligned._0[2 - i];
        out.reordered.small = in.reordered.small;
        out.reordered.large = in.reordered.large + in.reordered.medium;
        out.reordered.medium = 0;
        out.charge = in.charge == Charge_Negative ? Charge_Positive : Charge_Neutral;
        for (int i = 0; i < 2; i++) out.slots[i].value = in.slots[1 - i].value;
        for (int i = 0; i < 3; i++) {
            Reading *to = &out.readings[i];
            switch (in.readings[i].tag) {
            case Reading_Empty:
                to->tag = Reading_Seen;
                to->Seen.hit.kind = 1;
                to->Seen.hit.id = 2;
                to->Seen.hit.cell = 3;
                to->Seen.tag_2 = 1;
                break;
            case Reading_Val:
                to->tag = Reading_Empty;
                break;
            default:
                to->tag = Reading_Val;
                to->Val._0 = in.readings[i].Seen.hit.id;
            }
        }
        Message_zero_padding(&out);
        if (fwrite(&out, sizeof out, 1, stdout) != 1) return 1;
    }
    return 0;
}
"#;

#[test]
#[ignore = "needs gcc and clang"]
fn records_go_to_c_and_come_back_with_zero_padding() {
    let hit = Hit { kind: 5, id: 70_000, cell: 600 };
    let sent = Message {
        packed: Packed { flag: 9, value: 1.25, hit },
        aligned: OverAligned([1.0, 2.0, 3.0]),
        reordered: Reordered { small: 4, large: 1 << 40, medium: 300 },
        charge: Charge::Negative,
        readings: [Reading::Empty, Reading::Val(u64::MAX), Reading::Seen { hit, tag: false }],
        slots: [Align8(1), Align8(2)],
    };
    let seen = Reading::Seen { hit: Hit { kind: 1, id: 2, cell: 3 }, tag: true };
    let expected = Message {
        packed: Packed { flag: 5, value: 2.5, hit: Hit { kind: 9, id: 70_001, cell: 600 } },
        aligned: OverAligned([3.0, 2.0, 1.0]),
        reordered: Reordered { small: 4, large: (1 << 40) + 300, medium: 0 },
        charge: Charge::Positive,
        readings: [seen, Reading::Empty, Reading::Val(70_000)],
        slots: [Align8(2), Align8(1)],
    };
    let project = Project::new(&header_of(&[Message::LAYOUT]));
    for compiler in HOST {
        let reply =
            project.run(&format!("{compiler} -O2"), PROGRAM, &layout_runtime::image(&[sent; 2]));
        assert_eq!(*layout_runtime::from_image_strict::<Message>(&reply).unwrap(), [expected; 2]);
    }
}
