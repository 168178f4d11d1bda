#pragma once

// Values as bytes, between two processes of one program. A struct that is not trivially copyable
// takes part through a method `fields()` that ties its members.

#include <map>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace tcbench {

class Message {
 public:
  explicit Message(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  const std::string& bytes() const { return bytes_; }

  template <class T>
  Message& put(T value) {
    transfer<true>(value);
    return *this;
  }

  template <class T>
  T take() {
    T value{};
    transfer<false>(value);
    return value;
  }

 private:
  template <bool Puts, class T>
  void transfer(T& value) {
    if constexpr (requires { value.fields(); }) {
      std::apply([this](auto&... field) { (this->transfer<Puts>(field), ...); }, value.fields());
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply([this](auto&... field) { (this->transfer<Puts>(field), ...); }, value);
    } else if constexpr (requires { typename T::mapped_type; }) {
      std::vector<std::pair<typename T::key_type, typename T::mapped_type>> pairs(value.begin(),
                                                                                  value.end());
      transfer<Puts>(pairs);
      value = T(pairs.begin(), pairs.end());
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      transfer<Puts>(size);
      if (!Puts) require(size);
      value.resize(size);
      for (auto& item : value) transfer<Puts>(item);
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      if (Puts) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
      } else {
        require(sizeof(T));
        taken_ += bytes_.copy(reinterpret_cast<char*>(&value), sizeof(T), taken_);
      }
    }
  }

  void require(std::size_t bytes) const {
    if (bytes > bytes_.size() - taken_) throw std::runtime_error("a worker's message is damaged");
  }

  std::string bytes_;
  std::size_t taken_ = 0;
};

}  // namespace tcbench
