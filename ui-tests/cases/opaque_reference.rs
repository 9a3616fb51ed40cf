use layout_runtime::Datatype;

type Name = &'static u64;
struct Hidden(Option<&'static u64>);

#[derive(Datatype)]
struct Optional(#[layout(unsafe(opaque(name = "name/1")))] Option<&'static u64>);

#[derive(Datatype)]
struct Aliased(#[layout(unsafe(opaque(name = "name/1", check = accept)))] Name);

#[derive(Datatype)]
struct Nested(#[layout(unsafe(opaque(name = "hidden/1")))] Hidden);

fn accept(_: &[u8]) -> bool {
    true
}

fn main() {}
