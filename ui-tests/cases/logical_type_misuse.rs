use layout_runtime::Datatype;

#[derive(Datatype)]
struct Words(#[layout(text)] [u16; 4]);

#[derive(Datatype)]
struct Flag(#[layout(unit = "kg")] bool);

#[derive(Datatype)]
struct Narrow(#[layout(datetime = "s")] u32);

#[derive(Datatype)]
struct Unknown(#[layout(timedelta = "sec")] i64);

#[derive(Datatype)]
struct Both(#[layout(unit = "s", timedelta = "s")] i64);

#[derive(Datatype)]
struct Opaque(#[layout(text, unsafe(opaque(name = "word/1")))] [u8; 4]);

fn main() {}
