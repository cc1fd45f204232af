#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "calib/api/float_model_impl.h"
#include "calib/sim/gpu/gpu.h"
#include "calib/base/path_claim.h"
#include "calib/base/result_file.h"
#include "calib/verify/engine.h"
#include "calib/data/generated.h"
#include "calib/verify/publish.h"
#include "calib/sim/samples.h"
#include "calib/verify/tolerance.h"
#include "calib/ptq/calibration.h"
#include "calib/qat/trainer.h"
#include "calib/scheme/recipe/recipe_file.h"
#include "calib/sim/freeze.h"
#include "models/quant/precision.h"
#include "sdk/format/mapped_file.h"

namespace tare {
namespace {

Result<Recipe> RecipeOf(const PrepareOptions& options) {
  if (options.recipe.empty())
    return ParseRecipe(options.recipe_text, "recipe_text", options.registry);
  if (options.recipe_text.empty()) return LoadRecipe(options.recipe, options.registry);
  return InvalidArgument(
      "both `recipe` and `recipe_text` are set; keep one: the text can name a preset with "
      "`extends`");
}

Result<at::Device> Open(at::Device device) {
  if (device.is_cpu()) return device;
  const std::string where = fmt::format("device '{}'", device.str());
  if (!device.is_cuda()) return Unsupported(where + ": Tare runs on the CPU or on CUDA");
  TARE_ASSIGN_OR_RETURN(const gpu::Gpu gpu,
                        At(where, gpu::OpenGpu(device.has_index() ? device.index() : 0)));
  return gpu.device;
}

Result<std::unique_ptr<Prepared>> Start(const Graph& graph, const PrepareOptions& options) {
  TARE_ASSIGN_OR_RETURN(Recipe recipe, RecipeOf(options));
  Workplace workplace;
  TARE_ASSIGN_OR_RETURN(workplace.device, Open(options.device));
  if (options.init.empty())
    return Prepared::Create(graph, std::move(recipe), options.registry, workplace);
  const std::string path = options.init.string();
  TARE_ASSIGN_OR_RETURN(const format::MappedFile file, At(path, format::MappedFile::Open(path)));
  return At(path, Prepared::CreateFrom(file.bytes(), graph, std::move(recipe), options.registry,
                                       workplace));
}

Status Switch(Prepared& model, void (Point::*set)(bool), bool on, std::string_view pattern,
              std::optional<Target> target) {
  const auto matches = [&](const std::string& name) { return Matches(pattern, name); };
  bool found = false;
  for (Point& point : model.points()) {
    const QuantizerPlan& plan = point.plan();
    if (target.value_or(plan.target) != plan.target) continue;
    if (!matches(plan.name) && std::ranges::none_of(plan.layers, matches)) continue;
    (point.*set)(on);
    found = true;
  }
  if (found) return {};
  return InvalidArgument(fmt::format(
      "'{}' matches no such point, nor a layer with one; Points() lists them", pattern));
}

}  // namespace

struct PreparedModel::Impl {
  FloatModel float_model;
  std::unique_ptr<Prepared> model;
  // The first batch that was learned from. It gives the file its sizes and tolerances.
  std::vector<Array> example;

  Result<std::vector<at::Tensor>> Admit(const std::vector<at::Tensor>& inputs, bool learns) {
    TARE_ASSIGN_OR_RETURN(std::vector<at::Tensor> calls, ToCalls(model->graph(), inputs));
    for (size_t i = 0; i < calls.size(); ++i) {
      if (!calls[i].isnan().any().item<bool>()) continue;
      return InvalidArgument(
          fmt::format("input '{}' holds a NaN; check the data", model->graph().inputs[i].name));
    }
    if (!learns || !example.empty()) return calls;
    std::vector<Array> arrays;
    for (const at::Tensor& call : calls)
      arrays.push_back({call.sizes().vec(), sim::ToVector<float>(call)});
    if (SizesOfCall(model->graph(), arrays).ok()) example = std::move(arrays);
    return calls;
  }

  // The first batches, until there have been as many samples as the recipe asks for.
  class FirstBatches : public CalibrationData {
   public:
    FirstBatches(Impl& impl, Batches& batches) : impl_(impl), batches_(batches) {}

    Status ForEach(const Selection& selection, const std::string& /*activity*/,
                   const Consumer& consume) override {
      CallPicker picker(selection);
      int64_t left = impl_.model->recipe().calibration.samples;
      for (int64_t i = 0; i < batches_.count() && left > 0 && !picker.has_enough(); ++i) {
        const std::string where = fmt::format("batch {}", i);
        TARE_ASSIGN_OR_RETURN(const TensorBatch batch, batches_.Get(0, i));
        TARE_ASSIGN_OR_RETURN(const auto calls,
                              At(where, impl_.Admit(batch.inputs, /*learns=*/true)));
        TARE_RETURN_IF_ERROR(picker.Pick(calls, where, consume));
        left -= batch.inputs[0].size(0);
      }
      return {};
    }

   private:
    Impl& impl_;
    Batches& batches_;
  };

  Result<std::vector<at::Tensor>> Run(const std::vector<at::Tensor>& inputs, Observing observing) {
    const at::NoGradGuard no_gradients;
    const std::vector<ValueId> fetches = ValuesOf(model->graph().outputs);
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> calls,
                          Admit(inputs, observing != Observing::kNothing));
    TARE_ASSIGN_OR_RETURN(std::vector<at::Tensor> outputs,
                          model->Run(calls, fetches, {Rounding::kAsSwitched, observing}));
    for (at::Tensor& output : outputs) output = output.cpu();
    return ToSamples(model->graph(), fetches, std::move(outputs));
  }
};

PreparedModel::PreparedModel(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
PreparedModel::PreparedModel(PreparedModel&& other) noexcept = default;
PreparedModel& PreparedModel::operator=(PreparedModel&& other) noexcept = default;
PreparedModel::~PreparedModel() = default;

Result<PreparedModel> PreparedModel::Prepare(const FloatModel& model,
                                             const PrepareOptions& options) {
  TARE_ASSIGN_OR_RETURN(std::unique_ptr<Prepared> prepared, Start(model.impl_->graph, options));
  if (!options.simulate_only) TARE_RETURN_IF_ERROR(CheckRunsOnDevice(prepared->graph()));
  if (!NeedsData(prepared->recipe()) && !prepared->has_grids()) {
    TARE_ASSIGN_OR_RETURN(const DimSizes sizes, FindWorkingSizes(prepared->float_graph()));
    TARE_RETURN_IF_ERROR(CalibrateWithoutData(*prepared, sizes));
  }
  return PreparedModel(std::make_unique<Impl>(Impl{model, std::move(prepared)}));
}

const FloatModel& PreparedModel::float_model() const { return impl_->float_model; }

Result<std::vector<PointInfo>> PreparedModel::Points() {
  Prepared& model = *impl_->model;
  const bool has_grids = model.has_grids();
  if (has_grids) TARE_RETURN_IF_ERROR(model.Solve());
  std::vector<PointInfo> infos;
  for (const Point& point : model.points()) {
    const QuantizerPlan& plan = point.plan();
    const Value& value = model.graph().values[plan.values[0]];
    infos.push_back({plan.name,
                     plan.target,
                     plan.layers,
                     BitsOf(*AnyGridOf(value)),
                     plan.candidates,
                     {},
                     plan.observer,
                     plan.method,
                     point.observer_on(),
                     point.quantizer_on()});
    if (has_grids) infos.back().grids = value.grid ? std::vector{*value.grid} : value.channel_grids;
  }
  return infos;
}

Status PreparedModel::SetObservers(bool on, std::string_view pattern,
                                   std::optional<Target> target) {
  return Switch(*impl_->model, &Point::SetObserver, on, pattern, target);
}

Status PreparedModel::SetQuantizers(bool on, std::string_view pattern,
                                    std::optional<Target> target) {
  return Switch(*impl_->model, &Point::SetQuantizer, on, pattern, target);
}

Result<std::vector<at::Tensor>> PreparedModel::Run(const std::vector<at::Tensor>& inputs) {
  return impl_->Run(inputs, Observing::kNothing);
}

Result<std::vector<at::Tensor>> PreparedModel::Observe(const std::vector<at::Tensor>& inputs) {
  return impl_->Run(inputs, Observing::kAll);
}

Status PreparedModel::Calibrate(Batches& batches) {
  if (batches.count() < 1) return InvalidArgument("there is no batch to calibrate on");
  Impl::FirstBatches data(*impl_, batches);
  return tare::Calibrate(*impl_->model, data).status();
}

Result<TrainingReport> PreparedModel::Train(Batches& training, Batches& held_out,
                                            const TrainingOptions& options) {
  TARE_ASSIGN_OR_RETURN(const Descriptor claim,
                        options.checkpoint.empty() ? Descriptor() : ClaimPath(options.checkpoint));
  if (!impl_->model->has_grids()) TARE_RETURN_IF_ERROR(Calibrate(training));
  if (impl_->example.empty() && training.count() > 0) {
    TARE_ASSIGN_OR_RETURN(const TensorBatch batch, training.Get(0, 0));
    TARE_RETURN_IF_ERROR(At("batch 0", impl_->Admit(batch.inputs, /*learns=*/true)).status());
  }
  return qat::Train(*impl_->model, training, held_out, options);
}

Status PreparedModel::Save(const std::filesystem::path& path) {
  TARE_ASSIGN_OR_RETURN(
      OutputFile output,
      CreateResultFile(path, ResultKind::kTare, std::array{impl_->float_model.impl_->path}));
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, impl_->model->Calibrated());
  Graph frozen = Freeze(calibrated);
  TARE_ASSIGN_OR_RETURN(DimSizes sizes, SizesOfCall(frozen, impl_->example));
  // A file that it started from has its own.
  sizes.merge(frozen.default_sizes);
  TARE_ASSIGN_OR_RETURN(frozen.default_sizes,
                        ChooseDefaultSizes(impl_->model->float_graph(), sizes));
  if (!impl_->example.empty()) TARE_RETURN_IF_ERROR(WidenTolerances(frozen, impl_->example));
  TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> file, Publish(std::move(frozen)));
  TARE_RETURN_IF_ERROR(output.Write(file));
  return output.Commit();
}

}  // namespace tare
