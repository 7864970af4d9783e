//! Anything that can flow out of a branch or round a loop.

/// One scalar inside a [`Value`].
#[derive(Debug)]
pub enum Leaf<'a> {
    /// The handle of a traced scalar.
    Traced(&'a mut u32),
    /// The bits of a scalar that is known on the host.
    Host(u64),
}

/// A fixed collection of scalars: a number, a tensor, a tuple, an array or a `#[fields]` struct.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot compute with a `{Self}`",
    note = "kernels work with numbers, tensors, tuples, arrays and `#[fields]` types"
)]
pub trait Value: Copy {
    /// Zero or false in every scalar.
    fn blank() -> Self;

    /// Shows every scalar to `visitor`, always in the same order.
    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>));
}

impl<V: Value, const N: usize> Value for [V; N] {
    fn blank() -> Self {
        [V::blank(); N]
    }

    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
        self.iter_mut().for_each(|item| item.visit(visitor));
    }
}

impl Value for () {
    fn blank() {}

    fn visit(&mut self, _: &mut impl FnMut(Leaf<'_>)) {}
}

macro_rules! tuple_values {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Value, $($rest: Value),*> Value for ($first, $($rest,)*) {
            fn blank() -> Self {
                ($first::blank(), $($rest::blank(),)*)
            }

            #[allow(non_snake_case)]
            fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
                let ($first, $($rest,)*) = self;
                $first.visit(visitor);
                $($rest.visit(visitor);)*
            }
        }
        tuple_values!($($rest)*);
    };
}
tuple_values!(A B C D E F G H I J K L);
