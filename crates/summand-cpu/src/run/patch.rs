//! Moves nodes between a grid's blocks and a tile's patch.

use std::array::from_fn;

use bytemuck::Pod;
use summand_ir::{Reduce, Type};
use summand_runtime::Result;
use wide::{f32x4, f64x2};

use crate::batch::{BATCH, Buffer, Lanes, VECTOR, prefetch, view_mut};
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
}

/// Fills `part` of the gathered planes of the patch that lies on `whole`.
pub fn gather(frame: &mut [u8], patch: &Patch, grid: &Grid, whole: &Region, part: &Region) {
    let shift: [usize; 3] = from_fn(|axis| (part.corner[axis] - whole.corner[axis]) as usize);
    grid.geometry.pieces(part, |piece| {
        let piece =
            Piece { in_region: from_fn(|axis| piece.in_region[axis] + shift[axis]), ..piece };
        let block = grid.block(piece.key);
        block.into_iter().for_each(|block| prefetch_piece(patch, grid, &block.data, &piece));
        for plane in &patch.gathered {
            let vectors = &mut frame[plane.offset..][..patch.nodes() * VECTOR];
            match (plane.contents[0], block) {
                (Content::Index(_), _) => {
                    fill_indices(vectors, plane, &grid.geometry, whole, &piece)
                }
                (_, Some(block)) if plane.ty == Type::F64 => {
                    interleave(vectors, plane, grid, &block.data, whole, &piece, transpose_halves)
                }
                (_, Some(block)) => {
                    interleave(vectors, plane, grid, &block.data, whole, &piece, f32x4::transpose)
                }
                (_, None) => piece.rows(&grid.geometry, whole, |place, _| {
                    vectors[place * VECTOR..][..piece.size[0] * VECTOR].fill(0);
                }),
            }
        }
    });
}

/// Starts all of a piece's cache misses at once.
fn prefetch_piece(patch: &Patch, grid: &Grid, block: &[u8], piece: &Piece) {
    let [x, y, z] = piece.in_block;
    for content in patch.gathered.iter().flat_map(|plane| &plane.contents) {
        let Content::Component(component) = *content else { continue };
        let column = block.as_ptr().wrapping_add(grid.columns.lanes[component as usize].offset);
        for z in z..z + piece.size[2] {
            let [first, last] =
                [y, y + piece.size[1] - 1].map(|y| grid.geometry.number([x, y, z]) / BATCH);
            (first..last + 1)
                .for_each(|batch| prefetch(column.wrapping_add(batch * grid.columns.stride)));
        }
    }
}

fn fill_indices(
    vectors: &mut [u8],
    plane: &Plane,
    geometry: &Geometry,
    whole: &Region,
    piece: &Piece,
) {
    piece.rows(geometry, whole, |place, first| {
        for (n, vector) in
            view_mut::<[i32; 4]>(vectors, place * VECTOR, piece.size[0]).iter_mut().enumerate()
        {
            for (lane, content) in plane.contents.iter().enumerate() {
                if let Content::Index(axis) = *content {
                    vector[lane] = geometry.node(piece.key, first + n)[usize::from(axis)];
                }
            }
        }
    });
}

fn interleave<const N: usize>(
    vectors: &mut [u8],
    plane: &Plane,
    grid: &Grid,
    block: &[u8],
    whole: &Region,
    piece: &Piece,
    transpose: impl Fn([f32x4; N]) -> [f32x4; N],
) {
    let (vectors, runs): (&mut [f32x4], &[f32x4]) =
        (bytemuck::cast_slice_mut(vectors), bytemuck::cast_slice(block));
    let columns: [usize; N] =
        from_fn(|lane| match *plane.contents.get(lane).unwrap_or(&plane.contents[0]) {
            Content::Component(component) => grid.columns.lanes[component as usize].offset / VECTOR,
            _ => unreachable!("a plane holds one kind of content"),
        });
    let stride = grid.columns.stride / VECTOR;
    // One run along the first axis from each column makes a square, which transposes in registers.
    let (start, end) = (piece.in_block[0], piece.in_block[0] + piece.size[0]);
    for x in (start / N * N..end).step_by(N) {
        let wanted = start.max(x) - x..end.min(x + N) - x;
        let (mut in_block, mut in_region) = (piece.in_block, piece.in_region);
        (in_block[0], in_region[0]) = (x, in_region[0] + start.max(x) - start);
        Piece { in_block, in_region, ..*piece }.rows(&grid.geometry, whole, |place, node| {
            let run = node / BATCH * stride + node % BATCH / N;
            let square = transpose(from_fn(|lane| runs[run + columns[lane]]));
            if wanted.len() == N {
                vectors[place..place + N].copy_from_slice(&square);
            } else {
                (0..N)
                    .filter(|n| wanted.contains(n))
                    .for_each(|n| vectors[place + n - wanted.start] = square[n]);
            }
        });
    }
}

fn transpose_halves([a, b]: [f32x4; 2]) -> [f32x4; 2] {
    let [a, b]: [[u64; 2]; 2] = bytemuck::cast([a, b]);
    bytemuck::cast([[a[0], b[0]], [a[1], b[1]]])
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

    pub fn covers(&self, piece: &Piece) -> bool {
        let ([x, y, z], [length, height, depth]) = (piece.in_region, piece.size);
        let mut rows =
            (z..z + depth).flat_map(|z| &self.covered[y + self.region.size[1] * z..][..height]);
        rows.any(|row| row >> x & ((1 << length) - 1) != 0)
    }

    /// Starts all of a piece's cache misses at once.
    pub fn prefetch(&self, piece: &Piece, geometry: &Geometry) {
        for terms in self.vectors.chunks(self.region.count() * VECTOR) {
            piece.rows(geometry, &self.region, |place, _| {
                let row = terms.as_ptr().wrapping_add(place * VECTOR);
                (0..piece.size[0])
                    .step_by(64 / VECTOR)
                    .for_each(|node| prefetch(row.wrapping_add(node * VECTOR)));
            });
        }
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
        let [x, y, z] = piece.in_region;
        let by_rows = Region { size: [1, self.region.size[1], self.region.size[2]], ..self.region };
        Piece { in_region: [0, y, z], ..*piece }.rows(geometry, &by_rows, |row, first| {
            mark(covered, first, self.covered[row] >> x & ((1 << piece.size[0]) - 1));
        });
        let totals = totals.chunks_mut(geometry.block_nodes() * VECTOR);
        let terms = self.vectors.chunks(self.region.count() * VECTOR);
        for (plane, (totals, terms)) in planes.iter().zip(totals.zip(terms)) {
            match (plane.reduce, plane.ty) {
                (Reduce::Sum, Type::F32) => {
                    self.merge(totals, terms, piece, geometry, |a: f32x4, b| a + b)
                }
                (Reduce::Sum, Type::F64) => {
                    self.merge(totals, terms, piece, geometry, |a: f64x2, b| a + b)
                }
                (reduce, ty) => {
                    self.merge(totals, terms, piece, geometry, |mut a: [u8; VECTOR], b| {
                        let lanes = Lanes { offset: 0, ty };
                        for n in 0..VECTOR / ty.size() {
                            let total = reduce.combine(ty, lanes.get(&a, n), lanes.get(&b, n));
                            lanes.set(&mut a, n, total);
                        }
                        a
                    })
                }
            }
        }
    }

    fn merge<V: Pod>(
        &self,
        totals: &mut [u8],
        terms: &[u8],
        piece: &Piece,
        geometry: &Geometry,
        combine: impl Fn(V, V) -> V,
    ) {
        let (totals, terms): (&mut [V], &[V]) =
            (bytemuck::cast_slice_mut(totals), bytemuck::cast_slice(terms));
        piece.rows(geometry, &self.region, |place, first| {
            for (total, &term) in
                totals[first..first + piece.size[0]].iter_mut().zip(&terms[place..])
            {
                *total = combine(*total, term);
            }
        });
    }
}
