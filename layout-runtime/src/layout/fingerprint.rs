//! The two fingerprints. Stored files hold them, so the encoding never changes; `docs/layout.md`
//! specifies it.

use super::{ByteOrder, Field, Kind, Layout, Opaque, Scalar, Variant};

impl Layout {
    /// A stable hash of the names, kinds and order of fields and variants. Types that share it
    /// read each other's packed bytes.
    pub const fn schema_fingerprint(&self) -> u64 {
        let mut encoder = Encoder::new(false);
        encoder.write_text("schema");
        encoder.write_layout(self);
        encoder.hash
    }

    /// A stable hash of the schema, the offsets and the size. Types that share it read each other's
    /// images.
    pub const fn layout_fingerprint(&self) -> u64 {
        let mut encoder = Encoder::new(true);
        encoder.write_text("layout");
        encoder.write_number(self.size);
        encoder.write_layout(self);
        encoder.hash
    }
}

/// Feeds a layout to 64-bit FNV-1a.
struct Encoder {
    hash: u64,
    with_positions: bool,
}

impl Encoder {
    const fn new(with_positions: bool) -> Self {
        Self { hash: 0xCBF2_9CE4_8422_2325, with_positions }
    }

    const fn write_bytes(&mut self, mut bytes: &[u8]) {
        while let [byte, rest @ ..] = bytes {
            // In `u128` the product cannot overflow, and constant evaluation avoids a call.
            self.hash = ((self.hash ^ *byte as u64) as u128 * 0x100_0000_01B3) as u64;
            bytes = rest;
        }
    }

    const fn write_number(&mut self, number: usize) {
        self.write_bytes(&(number as u64).to_le_bytes());
    }

    const fn write_text(&mut self, text: &str) {
        self.write_number(text.len());
        self.write_bytes(text.as_bytes());
    }

    /// An offset or a stride, or 0 if no data depends on it.
    const fn write_position(&mut self, bytes: usize, affects_data: bool) {
        if self.with_positions {
            self.write_number(if affects_data { bytes } else { 0 });
        }
    }

    /// Omits the sizes of nested types, so that trailing padding hashes the same whether it belongs
    /// to a value, to a wrapper around it or to the enclosing struct.
    ///
    /// It recurses once per level, because constant evaluation has few stack frames.
    const fn write_layout(&mut self, layout: &Layout) {
        let (mut fields, mut variants): (&[Field], &[Variant]) = (&[], &[]);
        match layout.kind() {
            Kind::Wrapper(wrapper) => self.write_layout(wrapper.inner()),
            Kind::Scalar(scalar) => self.write_scalar(*scalar),
            Kind::Opaque(opaque) => self.write_opaque(opaque, layout.size),
            Kind::Array(array) => {
                self.write_text("array");
                self.write_number(array.count());
                let element = array.element();
                self.write_position(element.size, array.count() > 1 && element.packed_size() > 0);
                self.write_layout(element);
            }
            Kind::Struct(struct_fields) => {
                fields = struct_fields.as_slice();
                self.write_text("struct");
                self.write_number(fields.len());
            }
            Kind::Enum(description) => {
                variants = description.variants();
                self.write_text("enum");
                self.write_scalar(description.tag());
                self.write_number(variants.len());
            }
        }
        loop {
            while let [field, rest @ ..] = fields {
                self.write_text(field.name());
                self.write_position(field.offset(), field.layout().packed_size() > 0);
                self.write_layout(field.layout());
                fields = rest;
            }
            let [variant, rest @ ..] = variants else { return };
            (fields, variants) = (variant.fields().as_slice(), rest);
            self.write_text(variant.name());
            self.write_bytes(&variant.discriminant().to_le_bytes());
            self.write_number(fields.len());
        }
    }

    const fn write_scalar(&mut self, scalar: Scalar) {
        self.write_text(scalar.primitive.name());
        self.write_number((scalar.size() > 1 && matches!(scalar.order, ByteOrder::Big)) as usize);
        self.write_number(scalar.non_zero as usize);
    }

    const fn write_opaque(&mut self, opaque: &Opaque, size: usize) {
        self.write_text("opaque");
        self.write_text(opaque.name());
        self.write_number(size);
        self.write_number(matches!(opaque.order(), ByteOrder::Big) as usize);
        let mut rest = opaque.holes();
        self.write_number(rest.len());
        while let [hole, later @ ..] = rest {
            self.write_number(hole.start);
            self.write_number(hole.end);
            rest = later;
        }
    }
}
