//! Which nodes are active, and what the others cost.

use summand::prelude::*;
use summand_tests::{assert_close, on_every_device};

use crate::reference::{assert_nodes, check_transfers, deposited};
use crate::scene::{Grid2, H, Node, Point, at_rest, cloud, cube, deposit, drift, node_mass};

#[test]
fn block_sizes_and_levels_do_not_show() {
    on_every_device(|device| {
        let (line, plane, space) = (cube::<1>(300), cube::<2>(70), cube::<3>(40));
        for levels in [&[][..], &[2], &[32], &[4, 2, 8], &[2, 2, 2, 2]] {
            let layout = |block| Pointer.block(block).levels(levels.to_vec());
            check_transfers(device, &line, layout(32), 2, &cloud::<f64, 1>(&line, 40))?;
            for block in [8, 16, 32] {
                check_transfers(device, &plane, layout(block), 3, &cloud::<f64, 2>(&plane, 60))?;
            }
        }
        for block in [4, 8, 16, 32] {
            check_transfers(device, &space, Pointer.block(block), 3, &cloud::<f64, 3>(&space, 30))?;
        }
        Ok(())
    });
}

#[test]
fn node_statements_run_on_active_nodes_and_the_rest_read_as_zero() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(40), Pointer)?;
        assert_eq!(each!(grid => i, { m[i] = 5; Σ 1 })?.get()?, 0);
        deposit(&mut grid, &Particles::new(device, [at_rest([1.0, 1.0])])?)?;
        let counts = each!(grid => i, { m[i] = 5; (Σ 1, Σ m[i + [1, 0]]) })?;
        assert_eq!(counts.get()?, (9, 30.0));
        assert_eq!(grid.get_at(|n| n.m, [[9, 9], [10, 9], [30, 30]])?, [5.0, 0.0, 0.0]);

        let mut probes = Particles::new(device, [[9.5 * H, 1.0], [4.0, 4.0]].map(at_rest))?;
        g2p!(grid => i, probes => p, w = BSpline::<1> => ip, { m[p] = Σ w[ip] * m[i]; })?;
        assert_eq!((probes.get(|p| p.m)?, grid.active_nodes()?.len()), (vec![2.5, 0.0], 9));
        Ok(())
    });
}

#[test]
fn nodes_are_released_when_the_material_moves_on() {
    on_every_device(|device| {
        let mesh = cube(200);
        let flying = |p| Point { v: vec2(1.0, 0.7), ..p };
        let mut points = Particles::new(device, cloud(&cube(6), 30).into_iter().map(flying))?;
        let mut replaced = Grid2::new(device, &mesh, Pointer)?;
        let mut in_one_kernel = Grid2::new(device, &mesh, Pointer)?;
        let mut in_two_kernels = Grid2::new(device, &mesh, Pointer)?;
        let w = BSpline::<2>;
        for _ in 0..12 {
            deposit(&mut replaced, &points)?;
            p2g!(in_one_kernel => i, points => p, w => ip, {
                m[i] = 0.0;
                v[i] = Vector::zero();
                m[i] += Σ w[ip] * m[p];
                v[i] += Σ w[ip] * m[p] * v[p];
            })?;
            each!(in_two_kernels => i, { m[i] = 0.0; v[i] = Vector::zero(); })?;
            p2g!(in_two_kernels => i, points => p, w => ip, {
                m[i] += Σ w[ip] * m[p];
                v[i] += Σ w[ip] * m[p] * v[p];
            })?;
            let expected = deposited(&mesh, &points.to_vec()?);
            assert_nodes(&replaced, &expected, 1e-12);
            assert_nodes(&in_one_kernel, &expected, 1e-12);
            assert_nodes(&in_two_kernels, &expected, 1e-12);
            drift(&mut points, 0.6)?;
        }
        deposit(&mut replaced, &Particles::new(device, [])?)?;
        assert_eq!((replaced.active_nodes()?.len(), replaced.bytes()), (0, 0));
        Ok(())
    });
}

#[test]
fn each_field_keeps_the_nodes_of_its_latest_sum() {
    on_every_device(|device| {
        let (mut grid, w) = (Grid2::new(device, &cube(40), Pointer)?, BSpline::<2>);
        let here = Particles::new(device, [at_rest([1.0, 1.0])])?;
        let there = Particles::new(device, [at_rest([1.5, 1.0])])?;
        p2g!(grid => i, here => p, w => ip, { m[i] = Σ w[ip]; })?;
        p2g!(grid => i, there => p, w => ip, { v[i] = Σ w[ip] * x[p]; })?;
        assert_eq!((grid.active_nodes()?.len(), node_mass(&grid)?), (18, 1.0));
        p2g!(grid => i, there => p, w => ip, { m[i] = Σ w[ip]; })?;
        assert_eq!((grid.active_nodes()?.len(), node_mass(&grid)?), (9, 1.0));
        Ok(())
    });
}

#[test]
fn a_node_that_comes_back_starts_from_zero() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(40), Pointer)?;
        for x in [1.0, 1.5, 1.0] {
            let points = Particles::new(device, [at_rest([x, 1.0])])?;
            p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
                m[i] = Σ w[ip];
                v[i].x += 1;
            })?;
            assert_eq!(grid.get(|n| n.v)?, [vec2(1.0, 0.0); 9]);
        }
        Ok(())
    });
}

#[test]
fn the_user_keeps_nodes_active_until_release() {
    on_every_device(|device| {
        let (mesh, point) = (cube(40), at_rest([1.0, 1.0]));
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        grid.activate([[-1, 41], [8, 8]])?;
        grid.set_at(|n| n.m, [[30, 2]], &[4.0])?;
        each!(grid => i, { m[i] += 1; })?;
        assert_eq!(grid.active_nodes()?, [[-1, 41], [8, 8], [30, 2]]);
        assert_eq!(grid.get(|n| n.m)?, [1.0, 1.0, 5.0]);

        deposit(&mut grid, &Particles::new(device, [point])?)?;
        each!(grid => i where index(i).x == 30, { m[i] = 2; })?;
        assert_eq!((grid.active_nodes()?.len(), node_mass(&grid)?), (11, 3.0));
        grid.release()?;
        assert_nodes(&grid, &deposited(&mesh, &[point]), 1e-14);
        grid.activate([[30, 2]])?;
        assert_eq!(grid.get_at(|n| n.m, [[30, 2]])?, [0.0]);
        Ok(())
    });
}

#[test]
fn a_dense_grid_stays_active_and_agrees_with_a_sparse_one() {
    on_every_device(|device| {
        let mesh = cube(20).periodic([false, true])?;
        let start = cloud(&mesh, 30);
        let mut grid = Grid2::new(device, &mesh, Dense)?;
        let before = grid.active_nodes()?;
        deposit(&mut grid, &Particles::new(device, start.clone())?)?;
        grid.release()?;
        assert_eq!(grid.active_nodes()?, before);
        assert!(mesh.nodes().all(|node| before.contains(&node)));
        let sparse = deposited(&mesh, &start);
        let expected = before.iter().map(|node| sparse.get(node).map_or(0.0, |node| node.m));
        assert_close(&grid.get(|n| n.m)?, &Vec::from_iter(expected), 1e-13);
        Ok(())
    });
}

#[test]
fn memory_does_not_depend_on_the_size_of_the_mesh() {
    on_every_device(|device| {
        let points = Particles::new(device, cloud(&cube(12), 200))?;
        let bytes = |cells| {
            let mut grid = Grid::<Node<f64, 3>>::new(device, &cube(cells), Pointer)?;
            assert_eq!(grid.bytes(), 0);
            deposit(&mut grid, &points).map(|()| grid.bytes())
        };
        assert!((1..2 << 20).contains(&bytes(12)?));
        assert_eq!(bytes(1 << 28)?, bytes(12)?);
        Ok(())
    });
}

#[test]
fn the_far_corners_of_the_largest_mesh_work() {
    on_every_device(|device| {
        let (mesh, end) = (cube::<3>(1 << 28), f64::from(1 << 28) * H);
        let corners = [[0.0; 3], [end; 3], [end - 0.3, 0.1, end / 2.0]].map(at_rest);
        check_transfers(device, &mesh, Pointer, 3, &corners)?;
        check_transfers(device, &mesh.periodic([true; 3])?, Pointer, 3, &corners)
    });
}

#[test]
fn a_sum_that_is_stored_nowhere_keeps_its_nodes_until_the_kernel_ends() {
    on_every_device(|device| {
        let (mut grid, w) = (Grid2::new(device, &cube(40), Pointer)?, BSpline::<2>);
        let points = Particles::new(device, [[1.0, 1.0], [4.0, 4.0]].map(at_rest))?;
        let peak = p2g!(grid => i, points => p, w => ip, {
            let weight = Σ w[ip];
            max(weight)
        })?;
        assert_eq!((peak.get()?, grid.active_nodes()?.len()), (0.75 * 0.75, 0));

        p2g!(grid => i, points => p, w => ip, {
            let weight = Σ w[ip];
            if weight > 0.5 { m[i] = 1; }
        })?;
        assert_eq!(each!(grid => i, { (Σ 1, Σ m[i]) })?.get()?, (18, 2.0));
        Ok(())
    });
}

#[test]
fn a_nodes_local_holds_on_the_nodes_that_a_later_sum_activates() {
    on_every_device(|device| {
        let mut results = Vec::new();
        for layout in [summand::Layout::from(Dense), Pointer.into()] {
            let (mut grid, w) = (Grid2::new(device, &cube(40), layout)?, BSpline::<2>);
            deposit(&mut grid, &Particles::new(device, [at_rest([1.1, 1.0])])?)?;
            let points = Particles::new(device, [[1.0, 1.0], [4.0, 4.0]].map(at_rest))?;
            let others = Particles::new(device, [at_rest([3.0, 2.0])])?;
            p2g!(grid => i, points => p, others => q, w => ip, w => iq, {
                let height = position(i).y;
                let before = if height > 3.0 { exp(sin(height) + m[i]) } else { 1 + m[i] };
                let first = Σ w[ip] * before;
                let shifted = first + height;
                m[i] = first + Σ w[iq] * shifted;
                m[i] += shifted * before;
            })?;
            results.push(grid.get_at(|n| n.m, [[8, 8], [9, 8], [32, 32], [24, 16]])?);
        }
        assert_eq!(results[0][3], 0.75 * 0.75 * 2.0 + 2.0);
        assert_close(&results[1], &results[0], 1e-14);
        Ok(())
    });
}
