// peer_armadillo TABLE.npy HELD_OUT.npy K COVARIANCE COLUMNS: fit with 10 k-means and 15 EM iterations, and print JSON.
#include <armadillo>
#include <cstdio>
#include <fstream>

// The rows of a float64 .npy file are the columns of Armadillo's matrix.
static arma::mat load(const char* path, int columns) {
  std::ifstream file(path, std::ios::binary);
  unsigned char start[10];
  file.read(reinterpret_cast<char*>(start), sizeof start);
  file.seekg(start[8] | start[9] << 8, std::ios::cur);
  arma::mat values;
  if (!values.load(file, arma::raw_binary)) throw std::runtime_error(path);
  values.reshape(columns, values.n_elem / columns);
  return values;
}

template <class Model> static void run(const arma::mat& table, const arma::mat& held_out, int k) {
  Model model;
  if (!model.learn(table, k, arma::maha_dist, arma::random_subset, 10, 15, 1e-10, false)) throw std::runtime_error("the fit failed");
  arma::wall_clock clock;
  clock.tic();
  const arma::urowvec labels = model.assign(table, arma::prob_dist);
  const double predict = clock.toc();
  std::printf("{\"density\": %.5f, \"predict_seconds\": %.4f, \"rows\": %llu}\n", model.avg_log_p(held_out), predict, labels.n_elem);
}

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  arma::arma_rng::set_seed(0);
  const int k = std::stoi(argv[3]), columns = std::stoi(argv[5]);
  (std::string(argv[4]) == "full" ? run<arma::gmm_full> : run<arma::gmm_diag>)(load(argv[1], columns), load(argv[2], columns), k);
}
