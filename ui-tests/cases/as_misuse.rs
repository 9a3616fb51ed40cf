use layout_runtime::Datatype;

struct NotPod(u32);

#[derive(Datatype)]
struct Foreign(#[layout(as = u32)] NotPod);

#[derive(Datatype)]
struct Size(#[layout(as = [u8; 3])] u32);

#[derive(Datatype)]
struct Align(#[layout(as = u32)] [u8; 4]);

#[derive(Datatype)]
struct Invalid(#[layout(as = char)] u32);

#[derive(Datatype)]
struct Both(#[layout(as = u32, padding)] u32);

fn main() {}
