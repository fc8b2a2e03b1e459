//! The assignment step of k-means.

use cuda_std::*;

/// Labels each point with the index of its nearest centroid, a thread per point.
#[kernel]
pub fn safe_kmeans(points: &[f32], centroids: &[f32], dimensions: usize, labels: Out<u32>) {
    let Some((i, out)) = labels.own() else {
        return;
    };
    let point = &points[i * dimensions..][..dimensions];
    let (mut nearest, mut least) = (0, f32::INFINITY);
    for (label, centroid) in centroids.chunks_exact(dimensions).enumerate() {
        let distance: f32 = point
            .iter()
            .zip(centroid)
            .map(|(p, c)| (p - c) * (p - c))
            .sum();
        if distance < least {
            (nearest, least) = (label, distance);
        }
    }
    *out = nearest as u32;
}
