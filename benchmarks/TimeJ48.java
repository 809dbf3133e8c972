import java.io.FileReader;
import java.util.Random;
import java.util.stream.IntStream;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** "fit FILE", or "cv FILE...", with J48's default options. */
public class TimeJ48 {
    static Instances read(String path) throws Exception {
        Instances data = new Instances(new FileReader(path));
        data.setClassIndex(data.numAttributes() - 1);
        return data;
    }

    static J48 fit(Instances train) {
        try {
            J48 tree = new J48();
            tree.buildClassifier(train);
            return tree;
        } catch (Exception error) {
            throw new RuntimeException(error);
        }
    }

    static int countRight(J48 tree, Instances test) {
        int right = 0;
        try {
            for (int row = 0; row < test.numInstances(); row++) {
                if (tree.classifyInstance(test.instance(row)) == test.instance(row).classValue()) right++;
            }
        } catch (Exception error) {
            throw new RuntimeException(error);
        }
        return right;
    }

    /** Prints the best seconds, the splits and the accuracy. Repeats let the JIT compiler warm up. */
    static void timeFit(Instances train) {
        double best = 1e9, spent = 0;
        J48 tree = null;
        for (int run = 0; run < 20 && spent < 5; run++) {
            long started = System.nanoTime();
            tree = fit(train);
            double seconds = (System.nanoTime() - started) / 1e9;
            best = Math.min(best, seconds);
            spent += seconds;
        }
        double splits = tree.measureTreeSize() - tree.measureNumLeaves();
        System.out.println(best + " " + splits + " " + countRight(tree, train) / (double) train.numInstances());
    }

    /** Ten times ten folds, on all cores. */
    static double crossValidate(Instances data) {
        int right = IntStream.range(0, 10).parallel().map(repeat -> {
            Instances shuffled = new Instances(data);
            shuffled.randomize(new Random(repeat));
            shuffled.stratify(10);
            return IntStream.range(0, 10)
                .map(fold -> countRight(fit(shuffled.trainCV(10, fold)), shuffled.testCV(10, fold)))
                .sum();
        }).sum();
        return right / (10.0 * data.numInstances());
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("fit")) {
            timeFit(read(arguments[1]));
            return;
        }
        for (int file = 1; file < arguments.length; file++) {
            System.out.println(crossValidate(read(arguments[file])));
        }
    }
}
