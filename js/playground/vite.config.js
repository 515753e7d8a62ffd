export default {
  // The built page works from any directory of any static server.
  base: "./",
  build: { modulePreload: false, chunkSizeWarningLimit: 10_000, reportCompressedSize: false },
  worker: { format: "es" },
};
