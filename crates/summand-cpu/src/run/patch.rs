//! Moves nodes between a grid's blocks and a tile's patch.

use std::array::from_fn;

use bytemuck::Pod;
use summand_ir::{Reduce, Type};
use summand_runtime::Result;

use crate::batch::{BATCH, Buffer, Lanes, VECTOR, view, view_mut};
use crate::grid::{Geometry, Grid, Piece, Region, mark};
use crate::plan::{Content, Patch, Plane};

impl Plane {
    /// Sets vectors to the reduction of nothing.
    pub fn clear(&self, vectors: &mut [u8]) {
        match self.reduce {
            Reduce::Sum => vectors.fill(0),
            reduce => Lanes { offset: 0, ty: self.ty }.fill(
                vectors,
                vectors.len() / self.ty.size(),
                reduce.identity(self.ty),
            ),
        }
    }

    #[inline]
    fn combine(&self, totals: &mut [u8], terms: &[u8]) {
        fn add<T: Pod + std::ops::Add<Output = T>, const N: usize>(
            totals: &mut [u8],
            terms: &[u8],
        ) {
            let count = terms.len() / VECTOR;
            for (total, term) in
                view_mut::<[T; N]>(totals, 0, count).iter_mut().zip(view::<[T; N]>(terms, 0, count))
            {
                *total = from_fn(|lane| total[lane] + term[lane]);
            }
        }
        match (self.reduce, self.ty) {
            (Reduce::Sum, Type::F32) => add::<f32, 4>(totals, terms),
            (Reduce::Sum, Type::F64) => add::<f64, 2>(totals, terms),
            (reduce, ty) => {
                let lanes = Lanes { offset: 0, ty };
                for n in 0..terms.len() / ty.size() {
                    lanes.set(
                        totals,
                        n,
                        reduce.combine(ty, lanes.get(totals, n), lanes.get(terms, n)),
                    );
                }
            }
        }
    }
}

/// Fills `part` of the gathered planes of the patch that lies on `whole`.
pub fn gather(frame: &mut [u8], patch: &Patch, grid: &Grid, whole: &Region, part: &Region) {
    let shift: [usize; 3] = from_fn(|axis| (part.corner[axis] - whole.corner[axis]) as usize);
    grid.geometry.pieces(part, |piece| {
        let piece =
            Piece { in_region: from_fn(|axis| piece.in_region[axis] + shift[axis]), ..piece };
        let block = grid.block(piece.key);
        for plane in &patch.gathered {
            let vectors = &mut frame[plane.offset..][..patch.nodes() * VECTOR];
            match (plane.contents[0], block) {
                (Content::Index(_), _) => {
                    fill_indices(vectors, plane, &grid.geometry, whole, &piece)
                }
                (_, Some(block)) if plane.ty == Type::F64 => {
                    interleave::<u64, 2>(vectors, plane, grid, &block.data, whole, &piece)
                }
                (_, Some(block)) => {
                    interleave::<u32, 4>(vectors, plane, grid, &block.data, whole, &piece)
                }
                (_, None) => piece.rows(&grid.geometry, |at, _| {
                    vectors[whole.number(at) * VECTOR..][..piece.size[0] * VECTOR].fill(0);
                }),
            }
        }
    });
}

fn fill_indices(
    vectors: &mut [u8],
    plane: &Plane,
    geometry: &Geometry,
    whole: &Region,
    piece: &Piece,
) {
    piece.rows(geometry, |at, first| {
        for (n, vector) in view_mut::<[i32; 4]>(vectors, whole.number(at) * VECTOR, piece.size[0])
            .iter_mut()
            .enumerate()
        {
            for (lane, content) in plane.contents.iter().enumerate() {
                if let Content::Index(axis) = *content {
                    vector[lane] = geometry.node(piece.key, first + n)[usize::from(axis)];
                }
            }
        }
    });
}

fn interleave<T: Pod, const N: usize>(
    vectors: &mut [u8],
    plane: &Plane,
    grid: &Grid,
    block: &[u8],
    whole: &Region,
    piece: &Piece,
) {
    let vectors: &mut [[T; N]] = bytemuck::cast_slice_mut(vectors);
    // The block as runs of one vector's length: a square of them transposes in registers.
    let runs: &[[T; N]] = bytemuck::cast_slice(block);
    let columns: [usize; N] =
        from_fn(|lane| match *plane.contents.get(lane).unwrap_or(&plane.contents[0]) {
            Content::Component(component) => grid.columns.lanes[component as usize].offset / VECTOR,
            _ => unreachable!("a plane holds one kind of content"),
        });
    let (stride, length) = (grid.columns.stride / VECTOR, piece.size[0]);
    piece.rows(&grid.geometry, |at, first| {
        let row = &mut vectors[whole.number(at)..][..length];
        let mut done = 0;
        while done < length {
            let node = first + done;
            let run = node / BATCH * stride + node % BATCH / N;
            let square: [[T; N]; N] = from_fn(|lane| runs[run + columns[lane]]);
            let square: [[T; N]; N] = from_fn(|n| from_fn(|lane| square[lane][n]));
            for (n, vector) in square.into_iter().enumerate() {
                if n >= node % N && done < length {
                    row[done] = vector;
                    done += 1;
                }
            }
        }
    });
}

/// What a tile scattered, cut down to the nodes that its stencils covered.
#[derive(Default)]
pub struct Deposit {
    pub region: Region,
    /// For each row of the region, the nodes that were covered.
    covered: Vec<u64>,
    /// The region's vectors, plane after plane.
    vectors: Buffer,
}

impl Deposit {
    /// Takes over the scattered planes of the patch that lies on `whole`, and leaves them clear.
    pub fn take(&mut self, frame: &mut [u8], patch: &Patch, whole: &Region) -> Result<()> {
        let low = self.find_covered(
            &mut frame[patch.occupied..][..patch.nodes() + size_of::<u64>()],
            patch,
            whole,
        );
        let (region, row_bytes) = (self.region, self.region.size[0] * VECTOR);
        let bytes = region.count() * VECTOR * patch.scattered.len();
        let room = self.vectors.resize(bytes, bytes / 2);
        let mut rows = self.vectors.chunks_exact_mut(row_bytes.max(1));
        for plane in &patch.scattered {
            for z in 0..region.size[2] {
                let first = plane.offset + whole.number([low[0], low[1], low[2] + z]) * VECTOR;
                for (y, row) in (0..region.size[1]).zip(&mut rows) {
                    row.copy_from_slice(&frame[first + y * patch.stride(1)..][..row_bytes]);
                }
                plane.clear(
                    &mut frame[first..][..(region.size[1] - 1) * patch.stride(1) + row_bytes],
                );
            }
        }
        room
    }

    /// Widens each occupied node to its stencil. Returns where the region starts in the patch.
    fn find_covered(&mut self, occupied: &mut [u8], patch: &Patch, whole: &Region) -> [usize; 3] {
        let [_, height, depth] = whole.size;
        let rows = &mut self.covered;
        rows.clear();
        rows.resize(height * depth, 0);
        let (mut low, mut high, mut columns) = ([usize::MAX; 3], [0; 3], 0);
        for z in 0..depth.min(patch.tile) {
            for y in 0..height.min(patch.tile) {
                let bytes = &occupied[whole.number([0, y, z])..];
                // The product moves the low bit of each of eight bytes into the top byte.
                let eight = |at: usize| {
                    u64::from_le_bytes(from_fn(|n| bytes[at..at + 8][n]))
                        .wrapping_mul(0x0102_0408_1020_4080)
                        >> 56
                };
                let starts = (0..patch.tile).step_by(8).fold(0, |row, at| row | eight(at) << at)
                    & ((1 << patch.tile) - 1);
                if starts != 0 {
                    rows[y + height * z] =
                        (0..patch.width).fold(0, |row, step| row | starts << step);
                    columns |= rows[y + height * z];
                    (low[1], low[2], high[1], high[2]) =
                        (low[1].min(y), low[2].min(z), high[1].max(y), z);
                }
            }
        }
        occupied.fill(0);
        if columns == 0 {
            self.region = Region::default();
            return [0; 3];
        }
        for (axis, stride) in [(1, 1), (2, height)].into_iter().take(patch.dimension - 1) {
            // No stencil starts in the last rows of a layer, so nothing spills into the next.
            for _ in 1..patch.width {
                (stride..rows.len()).rev().for_each(|row| rows[row] |= rows[row - stride]);
            }
            high[axis] += patch.width - 1;
        }
        (low[0], high[0]) = (columns.trailing_zeros() as usize, columns.ilog2() as usize);
        let size: [usize; 3] = from_fn(|axis| high[axis] + 1 - low[axis]);
        for z in 0..size[2] {
            (0..size[1]).for_each(|y| {
                rows[y + size[1] * z] = rows[low[1] + y + height * (low[2] + z)] >> low[0]
            });
        }
        self.region =
            Region { corner: from_fn(|axis| whole.corner[axis] + low[axis] as i32), size };
        low
    }

    /// The covered nodes among `length` from this place in the region.
    #[inline]
    fn covered(&self, [x, y, z]: [usize; 3], length: usize) -> u64 {
        self.covered[y + self.region.size[1] * z] >> x & ((1 << length) - 1)
    }

    pub fn covers(&self, piece: &Piece) -> bool {
        let [x, y, z] = piece.in_region;
        (z..z + piece.size[2])
            .any(|z| (y..y + piece.size[1]).any(|y| self.covered([x, y, z], piece.size[0]) != 0))
    }

    /// Adds a piece to a block's totals, plane after plane, and to its mask of covered nodes.
    pub fn add_to(
        &self,
        totals: &mut [u8],
        covered: &mut [u64],
        piece: &Piece,
        planes: &[Plane],
        geometry: &Geometry,
    ) {
        let (length, block_bytes) = (piece.size[0], geometry.block_nodes() * VECTOR);
        piece.rows(geometry, |at, first| mark(covered, first, self.covered(at, length)));
        for (n, plane) in planes.iter().enumerate() {
            let (totals, terms) =
                (&mut totals[n * block_bytes..], &self.vectors[n * self.region.count() * VECTOR..]);
            piece.rows(geometry, |at, first| {
                plane.combine(
                    &mut totals[first * VECTOR..],
                    &terms[self.region.number(at) * VECTOR..][..length * VECTOR],
                );
            });
        }
    }
}
