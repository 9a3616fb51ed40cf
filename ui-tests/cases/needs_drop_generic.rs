use layout_runtime::Datatype;

#[derive(Datatype)]
struct Handle<T>(T);

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {}
}

const _: usize = Handle::<u32>::LAYOUT.size();

fn main() {}
