use layout_runtime::Datatype;

#[derive(Datatype)]
#[repr(u8)]
enum Shape {
    Point {
        x: f32,
        #[layout(alias = "x")]
        y: f32,
    },
    #[layout(rename = "Point")]
    Dot,
}

fn main() {}
